//! avian physics in a game that Revenant predicts and rolls back.
//!
//! Turn on the feature `2d` or `3d`, and add `NetPhysicsPlugins` from its module in place of avian's
//! `PhysicsPlugins`, to the server's app and to each client's. Physics then runs in
//! [`GameStep`](revenant_bevy::step::GameStep), and a frame gives the same bits on the server, in a client's
//! prediction and in every replay.
//!
//! `docs/avian.md` in Revenant's repository is the manual. These are the details that it leaves out.
//!
//! # What is sent and rolled back
//!
//! The plugin lists `Position`, `Rotation`, the two velocities, `RigidBody`, a body's scale, and in 2-D its z. Those
//! who predict a body also get its pending forces, its contact impulses and its time at rest. `Time<Physics>`, and
//! the contacts that `Collisions` and `CollidingEntities` show, roll back without being sent.
//!
//! # Sleep
//!
//! A body that has been below its `SleepThreshold` for `TimeToSleep` stops, together with all that it touches. It
//! wakes for a force, a velocity, a move, a change of gravity, or when what it rests on moves or goes. A body with a
//! joint, a constant force or `SleepingDisabled` never sleeps. The contacts of a sleeping body are still computed.
//!
//! # Joints
//!
//! Joints are solved in the order of their Bevy table, which is why those of one type that share a body must have the
//! same set of components. A motor starts each frame without the impulse of the frame before.
//!
//! # Saving
//!
//! Beside what is sent, the plugin saves `Time<Physics>`, the last frame's contacts, and the motion of kinematic
//! bodies that are not replicated. So a resumed match or a standby goes on with the same bits, no `CollisionStart`
//! comes twice, and what sleeps stays asleep.
//!
//! A replicated body gets its collider and mass from its marker, as on a client. A kinematic body that is not
//! replicated is recognised by the pose and velocity that it starts with. Several that start alike are told apart by
//! the order of their entities.
//!
//! A saved value has at most 1 MiB, which holds the contact points of about 3,000 pairs of boxes in 3-D. With more, a
//! save has the pairs without their points. A system that reads points or impulses from `Collisions` before physics
//! then finds none in the first frame. Above about 24,000 pairs, saving fails.
//!
//! # Limits
//!
//! - `MoveAndSlide` resolves its contacts in the order of a search tree. That order is the same in every replay. It
//!   can differ on a client that has other bodies than the server, or has them as Echoes, and a character that is
//!   wedged between several colliders may then be corrected.
//! - The trees of moving colliders and all nearby pairs are built anew in each frame. The static tree is built
//!   whenever a static collider comes or goes.
//! - The features `2d` and `3d` can both be on, but an `App` takes only one of the two plugin groups.

// Both modules are the source in `shared/`, on the types of their own dimension.
#![allow(clippy::duplicate_mod)]

#[cfg(any(feature = "2d", feature = "3d"))]
#[macro_use]
mod on;

#[cfg(feature = "2d")]
pub mod dim2;
#[cfg(feature = "3d")]
pub mod dim3;

#[cfg(all(doctest, feature = "3d"))]
#[doc = include_str!("../../../docs/avian.md")]
struct Manual;
