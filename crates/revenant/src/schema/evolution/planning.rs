//! Working out a [`Translation`], or the first change that stands in its way.

use rustc_hash::FxHashMap;

use super::{
    description::{Description, Field, Node, NodeId, Variant},
    pairing::{Mismatch, Versions, pair_fields, pair_variants, reversed},
    steps::{LEVELS_MAX, RecordSteps, Source, Step, StepId, Translation},
};
use crate::schema::shape::join;

/// The most fields, variants and other parts that one translation may have.
const PARTS_MAX: usize = 1 << 16;

/// What a translation is for, which decides its direction and what it can bridge.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose<'a> {
    /// Older to newer, and exact, so rounding may change. The fields with these paths may be dropped.
    Loading { retired: &'a [String] },
    /// Older to newer.
    FromOlderOwner,
    /// Newer to older.
    ToOlderOwner,
}

impl Translation {
    /// The translation of the type `name`, which has these two nodes.
    pub(crate) fn plan(
        name: &str,
        versions: Versions<'_>,
        [older, newer]: [NodeId; 2],
        purpose: Purpose<'_>,
    ) -> Result<Self, Mismatch> {
        let mut planner = Planner {
            versions,
            purpose,
            translation: Self { steps: Vec::new(), changes_bytes: false },
            planned: FxHashMap::default(),
            parts: 0,
            level: 0,
        };
        planner.plan(Task::Bridge { older, newer }, name)?;
        Ok(planner.translation)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Bridge {
        older: NodeId,
        newer: NodeId,
    },
    /// Reading over a part that the result lacks.
    Skip(NodeId),
}

struct Planner<'a> {
    versions: Versions<'a>,
    purpose: Purpose<'a>,
    translation: Translation,
    planned: FxHashMap<Task, StepId>,
    parts: usize,
    level: u32,
}

impl<'a> Planner<'a> {
    fn is_to_older(&self) -> bool {
        matches!(self.purpose, Purpose::ToOlderOwner)
    }

    /// The version that is read.
    fn source(&self) -> &'a Description {
        if self.is_to_older() { self.versions.newer } else { self.versions.older }
    }

    fn count(&mut self, parts: usize, path: &str) -> Result<(), Mismatch> {
        self.parts += parts;
        if self.parts > PARTS_MAX || self.level > LEVELS_MAX {
            return Err(Mismatch::new(path, "has too many parts, or is nested too deep"));
        }
        Ok(())
    }

    fn plan(&mut self, task: Task, path: &str) -> Result<StepId, Mismatch> {
        self.count(1, path)?;
        if let Some(&id) = self.planned.get(&task) {
            return Ok(id);
        }
        let id = self.translation.steps.len();
        self.translation.steps.push(Step::Record(RecordSteps::default()));
        self.planned.insert(task, id);
        self.level += 1;
        self.translation.steps[id] = match task {
            Task::Bridge { older, newer } => {
                self.bridge(self.versions.older.node(older), self.versions.newer.node(newer), path)?
            }
            Task::Skip(node) => self.skip(self.source().node(node), path)?,
        };
        self.level -= 1;
        Ok(id)
    }

    fn skip(&mut self, node: &Node, path: &str) -> Result<Step, Mismatch> {
        Ok(match node {
            Node::Leaf(leaf) => Step::Copy { exact: leaf.exact, declared: leaf.declared },
            Node::Option(inner) => Step::Option(self.plan(Task::Skip(*inner), path)?),
            Node::Box(inner) => {
                Step::Array { element: self.plan(Task::Skip(*inner), path)?, length: 1 }
            }
            Node::Array { element, length } => {
                Step::Array { element: self.plan(Task::Skip(*element), path)?, length: *length }
            }
            Node::List { element, .. } => Step::List(self.plan(Task::Skip(*element), path)?),
            Node::Record(fields) => Step::Record(self.skip_fields(fields, path)?),
            Node::Enum(variants) => {
                self.count(variants.len(), path)?;
                let skip = |variant: &Variant| Ok((0, self.skip_fields(&variant.fields, path)?));
                Step::Enum(variants.iter().map(skip).collect::<Result<_, Mismatch>>()?)
            }
        })
    }

    fn skip_fields(&mut self, fields: &[Field], path: &str) -> Result<RecordSteps, Mismatch> {
        let reads = fields.iter().map(|field| self.plan(Task::Skip(field.node), path));
        Ok(RecordSteps { reads: reads.collect::<Result<_, _>>()?, writes: Vec::new() })
    }

    fn bridge(&mut self, old: &Node, new: &Node, path: &str) -> Result<Step, Mismatch> {
        let is_exact = matches!(self.purpose, Purpose::Loading { .. });
        let each = format!("{path}[]");
        Ok(match (old, new) {
            (Node::Leaf(old), Node::Leaf(new))
                if old == new || (is_exact && old.name == new.name) =>
            {
                Step::Copy { exact: new.exact, declared: new.declared }
            }
            (&Node::Option(older), &Node::Option(newer)) => {
                Step::Option(self.plan(Task::Bridge { older, newer }, path)?)
            }
            (&Node::Box(older), &Node::Box(newer)) => {
                Step::Array { element: self.plan(Task::Bridge { older, newer }, path)?, length: 1 }
            }
            (
                &Node::Array { element: older, length: was },
                &Node::Array { element: newer, length },
            ) if was == length => {
                Step::Array { element: self.plan(Task::Bridge { older, newer }, &each)?, length }
            }
            (
                Node::List { family: old_family, options: old_options, element: older },
                Node::List { family, options, element: newer },
            ) if old_family == family && (is_exact || old_options == options) => {
                Step::List(self.plan(Task::Bridge { older: *older, newer: *newer }, &each)?)
            }
            (Node::Record(old), Node::Record(new)) => Step::Record(self.fields(old, new, path)?),
            (Node::Enum(old), Node::Enum(new)) => self.variants(old, new, path)?,
            _ => {
                let problem = format!("was {} and is now {}", old.summary(), new.summary());
                return Err(Mismatch::new(path, problem));
            }
        })
    }

    fn fields(
        &mut self,
        old: &[Field],
        new: &[Field],
        path: &str,
    ) -> Result<RecordSteps, Mismatch> {
        self.count(old.len() + new.len(), path)?;
        let old_of = pair_fields(old, new);
        let new_of = reversed(&old_of, old.len());
        self.translation.changes_bytes |=
            old.len() != new.len() || old_of.iter().zip(0..).any(|(old, new)| *old != Some(new));
        for (field, _) in old.iter().zip(&new_of).filter(|(_, new)| new.is_none()) {
            self.check_dropped(join(path, &field.name))?;
        }
        let (read, partners) = if self.is_to_older() { (new, &old_of) } else { (old, &new_of) };
        let mut steps = RecordSteps::default();
        for (field, &partner) in read.iter().zip(partners) {
            let (task, name) = match partner {
                None => (Task::Skip(field.node), &field.name),
                Some(at) if self.is_to_older() => {
                    (Task::Bridge { older: old[at].node, newer: field.node }, &field.name)
                }
                Some(at) => {
                    (Task::Bridge { older: field.node, newer: new[at].node }, &new[at].name)
                }
            };
            steps.reads.push(self.plan(task, &join(path, name))?);
        }
        steps.writes = if self.is_to_older() {
            new_of.into_iter().flatten().map(Source::Read).collect()
        } else {
            let source = |(field, old): (&Field, Option<usize>)| match old {
                Some(position) => Ok(Source::Read(position)),
                None => field.default.clone().map(Source::Default).ok_or_else(|| {
                    let problem = "is new and has no default; mark it `#[net(default)]`";
                    Mismatch::new(join(path, &field.name), problem)
                }),
            };
            new.iter().zip(old_of).map(source).collect::<Result<_, _>>()?
        };
        Ok(steps)
    }

    fn check_dropped(&self, path: String) -> Result<(), Mismatch> {
        match self.purpose {
            Purpose::Loading { retired } if retired.contains(&path) => Ok(()),
            Purpose::Loading { .. } => Err(Mismatch::new(
                path,
                "is gone; declare its new name with `#[net(was = \"…\")]`, or `retire` it",
            )),
            Purpose::FromOlderOwner | Purpose::ToOlderOwner => Err(Mismatch::new(
                path,
                "is gone, and older Owners need it; if it was renamed, add `#[net(was = \"…\")]`",
            )),
        }
    }

    fn variants(&mut self, old: &[Variant], new: &[Variant], path: &str) -> Result<Step, Mismatch> {
        self.count(old.len() + new.len(), path)?;
        let old_of = pair_variants(old, new);
        let (read, partners, problem) = if self.is_to_older() {
            (new, old_of, "is a new variant, which older Owners could not read")
        } else {
            let problem = "is a variant that is gone; if it was renamed, add `#[net(was = \"…\")]`";
            (old, reversed(&old_of, old.len()), problem)
        };
        let mut steps: Vec<(usize, RecordSteps)> = Vec::new();
        for (variant, partner) in read.iter().zip(partners) {
            let partner =
                partner.ok_or_else(|| Mismatch::new(join(path, &variant.name), problem))?;
            let (old, new) = if self.is_to_older() {
                (&old[partner], variant)
            } else {
                (variant, &new[partner])
            };
            self.translation.changes_bytes |= partner != steps.len();
            steps.push((partner, self.fields(&old.fields, &new.fields, &join(path, &new.name))?));
        }
        Ok(Step::Enum(steps))
    }
}
