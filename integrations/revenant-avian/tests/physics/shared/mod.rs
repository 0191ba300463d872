mod controllers;
mod cost;
mod events;
mod game;
mod joints;
mod prediction;
mod saving;
mod seeds;
mod shots;
mod transforms;

use super::{DOWN, RIGHT, UPRIGHT, avian, ball, net, point, ramp, slab, spin, vector};
