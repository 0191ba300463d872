//! Save and restore costs of Revenant, bevy_ggrs, a cloned hecs world, and a plain copy.

#[cfg(feature = "ggrs")]
mod ggrs;
mod hecs_clone;
mod history;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use meter::{Line, arg_or, selected, timed};
use workload::{MEASURED_FRAMES, WARMUP_FRAMES, rollback::*};

/// Frames between restores; enough for the window to fill again.
const RESTORE_EVERY: u32 = 15;

/// A world with a rollback window. Writes are timed too, since a store may keep its history there.
trait Store {
    /// A world holding `row(slot, 0)` for every slot.
    fn new() -> Self;
    fn write(&mut self, slot: u32, row: Row);
    /// Despawns the slot's entity and spawns another.
    fn replace(&mut self, slot: u32, row: Row);
    fn save(&mut self, frame: u32);
    fn restore(&mut self, frame: u32);
    /// Every row, in any order. Also refreshes handles that a restore made stale.
    fn rows(&mut self) -> Vec<Row>;
}

fn main() {
    run::<history::History>("revenant", "history");
    #[cfg(feature = "ggrs")]
    run::<ggrs::Ggrs>("bevy_ggrs 0.22.0", "copy");
    run::<hecs_clone::Cloned<false>>("hecs 0.11.2", "clone");
    run::<hecs_clone::Cloned<true>>("hecs 0.11.2", "clone-keep-ids");
    run::<Memcpy>("floor", "memcpy");
}

fn run<S: Store>(peer: &str, variant: &str) {
    for (case, percent) in [("all", 100), ("sparse", 1)] {
        if selected("variant", variant) && selected("workload", case) {
            measure::<S>(Script::new(percent), Line::new(peer, variant, case)).print();
        }
    }
}

fn measure<S: Store>(mut script: Script, line: Line) -> Line {
    let (warmup, frames) = (arg_or("warmup", WARMUP_FRAMES), arg_or("frames", MEASURED_FRAMES));
    // The model: the step at which each slot was last written, now and at the frame to restore.
    let mut stamps = vec![0; ENTITIES as usize];
    let mut target = stamps.clone();
    let [mut saves, mut writes_and_saves, mut restores] = [const { Vec::new() }; 3];
    let (mut frame, mut window_bytes, mut correct) = (0, 0, true);
    let mut store = S::new();
    let without_window = HEAP_BYTES.load(Relaxed);

    for step in 1..=warmup + frames {
        frame += 1;
        let replaced = script.replaced();
        let ((), write_us) = timed(|| {
            for &slot in &script.written {
                store.write(slot, row(slot, step));
            }
            for &slot in &replaced {
                store.replace(slot, row(slot, step));
            }
        });
        for &slot in script.written.iter().chain(&replaced) {
            stamps[slot as usize] = step;
        }
        let ((), save_us) = timed(|| store.save(frame));
        if step == warmup {
            window_bytes = HEAP_BYTES.load(Relaxed) - without_window;
        }
        if step <= warmup {
            continue;
        }
        saves.push(save_us);
        writes_and_saves.push(write_us + save_us);

        if (step - warmup + RESTORE_DEPTH).is_multiple_of(RESTORE_EVERY) {
            target.clone_from(&stamps);
        } else if (step - warmup).is_multiple_of(RESTORE_EVERY) {
            frame -= RESTORE_DEPTH;
            restores.push(timed(|| store.restore(frame)).1);
            stamps.clone_from(&target);
            let mut rows = store.rows();
            rows.sort_unstable();
            correct &= rows.into_iter().eq((0..).zip(&stamps).map(|(slot, &at)| row(slot, at)));
        }
    }
    line.raw("frames", frames)
        .raw("restores", restores.len())
        .spread("save_us", &saves)
        .spread("write_and_save_us", &writes_and_saves)
        .spread("restore_us", &restores)
        .num("window_mb", window_bytes as f64 / 1e6)
        .raw("correct", correct)
}

/// The floor for copying everything: one flat array and a ring of copies.
struct Memcpy {
    rows: Vec<Row>,
    ring: [Vec<Row>; WINDOW],
}

impl Store for Memcpy {
    fn new() -> Self {
        Self { rows: (0..ENTITIES).map(|slot| row(slot, 0)).collect(), ring: Default::default() }
    }

    fn write(&mut self, slot: u32, row: Row) {
        self.rows[slot as usize] = row;
    }

    fn replace(&mut self, slot: u32, row: Row) {
        self.write(slot, row);
    }

    fn save(&mut self, frame: u32) {
        self.ring[frame as usize % WINDOW].clone_from(&self.rows);
    }

    fn restore(&mut self, frame: u32) {
        self.rows.copy_from_slice(&self.ring[frame as usize % WINDOW]);
    }

    fn rows(&mut self) -> Vec<Row> {
        self.rows.clone()
    }
}

static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The system allocator, counting the bytes in use.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        HEAP_BYTES.fetch_add(size.wrapping_sub(layout.size()), Relaxed);
        unsafe { System.realloc(pointer, layout, size) }
    }
}
