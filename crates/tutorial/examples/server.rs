//! A dedicated server for one match, which ends when its last player has left.

use std::{error::Error, thread::sleep, time::Instant};

use revenant::{Authority, Notice, Settings};
use revenant_quic::Server;
use tutorial::Duel;

fn main() -> Result<(), Box<dyn Error>> {
    let mut server = Server::bind("127.0.0.1:0")?;
    let mut authority = Authority::new(Duel, Settings::default())?;
    println!("{}", server.url());

    let start = Instant::now();
    loop {
        authority.update(start.elapsed(), &mut server)?;
        for notice in authority.notices() {
            println!("{notice:?}");
            if matches!(notice, Notice::Left(_)) && authority.owners().count() == 0 {
                return Ok(());
            }
        }
        sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
    }
}
