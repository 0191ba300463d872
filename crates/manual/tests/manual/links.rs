use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::pages::{Page, root};

const OTHER_PAGES: [&str; 5] = [
    "ARCHITECTURE.md",
    "CONTRIBUTING.md",
    "bench/README.md",
    "bench/match/README.md",
    "integrations/revenant-c/README.md",
];

/// As GitHub makes them of the headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut text) = (Vec::new(), String::new());
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part.to_lowercase(),
            Event::End(TagEnd::Heading(_)) => {
                let kept = text.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                anchors.push(kept.replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn links(page: &Page) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    };
    page.events().into_iter().filter_map(target).filter(|target| !target.contains("://")).collect()
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() {
        page.path.clone().into()
    } else {
        Path::new(&page.path).with_file_name(file)
    };
    root().join(&path).exists()
        && (anchor.is_empty()
            || anchors(&Page::read(path.to_str().unwrap())).iter().any(|other| other == anchor))
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut broken = Vec::new();
    for page in Page::of_manual().into_iter().chain(OTHER_PAGES.map(Page::read)) {
        let links = links(&page).into_iter().filter(|link| !leads_somewhere(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.path)));
    }

    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = links(&Page::read("README.md"));

    for page in Page::of_manual().iter().filter(|page| page.path != "README.md") {
        assert!(listed.contains(&page.path), "{}", page.path);
    }
}
