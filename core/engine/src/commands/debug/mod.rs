//! What a developer asks of a page: its requests, its API, routes, its speed, a video, and its own tools.

mod bodies;
mod call;
mod filter;
mod har;
mod mp4;
mod network;
mod page_tools;
mod routes;
mod video;
mod vitals;
