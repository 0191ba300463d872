//! A server with bots on a thread of its own, for playing alone. None of this needs Bevy.

use std::{error::Error, thread, time::Instant};

use arena::{Arena, Bot};
use revenant::{
    Authority, Owner, OwnerSettings, Settings,
    transport::{Both, Memory},
};
use revenant_quic::Server;

const BOTS: usize = 7;

/// Starts the match, and returns its join URL.
pub fn start() -> Result<String, Box<dyn Error>> {
    let server = Server::bind("127.0.0.1:0")?;
    let url = server.url();
    thread::spawn(|| serve(server).inspect_err(|error| eprintln!("the server stopped: {error}")));
    Ok(url)
}

fn serve(mut server: Server) -> Result<(), revenant::Error> {
    let mut authority = Authority::new(Arena::default(), Settings::default())?;
    let (mut memory, mut bots) = (Memory::new(), Vec::new());
    for number in 0..BOTS {
        let owner = Owner::new(Arena::default(), OwnerSettings::default())?;
        bots.push((Bot::new(number), owner, memory.connect()));
    }
    let start = Instant::now();
    loop {
        authority.update(start.elapsed(), &mut Both::new(&mut memory, &mut server))?;
        for (bot, owner, link) in &mut bots {
            let controls = bot.play(owner);
            owner.update(start.elapsed(), link, controls)?;
        }
        thread::sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
    }
}
