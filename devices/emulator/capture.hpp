// Lets a test play a program that records a stream into a graph of the vendor's, and replays it.
#pragma once

#include <cohort/devices/driver.hpp>

#include <functional>
#include <vector>

namespace cohort::detail::vendor::emulator {

using Graph = std::vector<std::function<void()>>;

/// What `enqueue` puts in the stream, which does not run. As on a GPU, kernels keep the bytes of
/// their arguments, and waiting for the stream or adding a callback is an error.
Graph capture(Stream stream, const std::function<void()>& enqueue);
void replay(Stream stream, const Graph& graph);

}  // namespace cohort::detail::vendor::emulator
