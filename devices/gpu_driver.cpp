// The host half of the vendor table for CUDA and HIP, whose runtimes differ in little but a prefix.
#include <cohort/devices/driver.hpp>
#include <cohort/devices/gpu_api.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>

#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#if defined(COHORT_ENABLE_CUDA)
#include <cuda.h>
#endif

namespace cohort::detail::vendor {
namespace {

using Status = GPU(Error_t);

#if defined(COHORT_ENABLE_CUDA)

using Properties = cudaDeviceProp;
constexpr const char* space_name = "Cuda";
constexpr const char* prefix = "cuda";
constexpr unsigned grid_limit = 0x7fffffff;
constexpr Status out_of_memory = cudaErrorMemoryAllocation;
constexpr Status unloading = cudaErrorCudartUnloading;
constexpr Status no_code = cudaErrorNoKernelImageForDevice;
constexpr const char* architecture_option = "CMAKE_CUDA_ARCHITECTURES";
constexpr bool runs_in_lockstep = false;
/// Whether a file's device code is registered only after its static objects are made.
constexpr bool registers_code_last = false;

std::size_t shared_limit(const Properties& device) { return device.sharedMemPerBlockOptin; }
Status allow_shared(Entry entry, std::size_t bytes) {
  return cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(bytes));
}
Status allocate_pinned(void** address, std::size_t bytes, bool /*is_coherent*/) {
  return cudaHostAlloc(address, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
Status release_pinned(void* address) { return cudaFreeHost(address); }
Status allocate_managed(void** address, std::size_t bytes, int /*device*/) {
  return cudaMallocManaged(address, bytes, cudaMemAttachGlobal);
}
constexpr bool caches_host_memory = false;
constexpr unsigned event_flags = cudaEventDisableTiming;

/// Where managed memory is locked, the host may touch it in a callback but not behind a gate.
bool has_gates(int /*device*/, const Properties& facts) {
  return facts.concurrentManagedAccess != 0;
}
Status allocate_gate(void** address) { return allocate_pinned(address, 8, true); }
Status release_gate(void* address) { return cudaFreeHost(address); }
/// Only the driver's own interface has this call. The two interfaces number their errors alike.
Status wait_for_value(cudaStream_t stream, std::uint64_t* word, std::uint32_t value) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const Status status =
      cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", &function, 12000, cudaEnableDefault);
#else
  const Status status =
      cudaGetDriverEntryPoint("cuStreamWaitValue32", &function, cudaEnableDefault);
#endif
  if (status != cudaSuccess) return status;
  if (function == nullptr) return cudaErrorNotSupported;
  return static_cast<Status>(reinterpret_cast<decltype(&cuStreamWaitValue32)>(function)(
      stream, reinterpret_cast<CUdeviceptr>(word), value, CU_STREAM_WAIT_VALUE_EQ));
}

bool locks_managed_memory(const Properties& device) { return device.concurrentManagedAccess == 0; }
using PointerFacts = cudaPointerAttributes;
bool is_device_memory(const PointerFacts& facts) { return facts.type == cudaMemoryTypeDevice; }
Status find_device([[maybe_unused]] cudaStream_t stream, int* device) {
#if CUDART_VERSION >= 12080
  return cudaStreamGetDevice(stream, device);
#else
  return cudaGetDevice(device);
#endif
}

#else

using Properties = hipDeviceProp_t;
constexpr const char* space_name = "HIP";
constexpr const char* prefix = "hip";
constexpr unsigned grid_limit = 0xffffffff / max_threads_per_block;  // HIP counts threads.
constexpr Status out_of_memory = hipErrorOutOfMemory;
constexpr Status unloading = hipErrorDeinitialized;
constexpr Status no_code = hipErrorNoBinaryForGpu;
constexpr const char* architecture_option = "AMDGPU_TARGETS";
constexpr bool runs_in_lockstep = true;
constexpr bool registers_code_last = true;

std::size_t shared_limit(const Properties& device) { return device.sharedMemPerBlock; }
Status allow_shared(Entry, std::size_t) { return hipSuccess; }
// HIP's host and managed memory is fine-grained unless told otherwise: the GPU does not cache it,
// and its floating-point atomics do not work there. Coarse-grained memory has neither fault, but is
// up to date for the host only after a fence or an event that releases to the system.
Status allocate_pinned(void** address, std::size_t bytes, bool is_coherent) {
  const unsigned grain = is_coherent ? hipHostMallocCoherent : hipHostMallocNonCoherent;
  return hipHostMalloc(address, bytes, hipHostMallocPortable | hipHostMallocMapped | grain);
}
Status release_pinned(void* address) { return hipHostFree(address); }
Status allocate_managed(void** address, std::size_t bytes, int device) {
  const Status status = hipMallocManaged(address, bytes, hipMemAttachGlobal);
  // A system that cannot move pages refuses the advice, and its memory still works.
  if (status == hipSuccess &&
      hipMemAdvise(*address, bytes, hipMemAdviseSetCoarseGrain, device) != hipSuccess) {
    static_cast<void>(hipGetLastError());
  }
  return status;
}
constexpr bool caches_host_memory = true;
constexpr unsigned event_flags = hipEventDisableTiming | hipEventReleaseToSystem;

bool has_gates(int device, const Properties& /*facts*/) {
  int can = 0;
  return hipDeviceGetAttribute(&can, hipDeviceAttributeCanUseStreamWaitValue, device) ==
             hipSuccess &&
         can != 0;
}
Status allocate_gate(void** address) {
  return hipExtMallocWithFlags(address, 8, hipMallocSignalMemory);
}
Status release_gate(void* address) { return hipFree(address); }
Status wait_for_value(hipStream_t stream, std::uint64_t* word, std::uint32_t value) {
  return hipStreamWaitValue64(stream, word, value, hipStreamWaitValueEq, ~std::uint64_t{0});
}

/// A GPU that cannot move pages uses them in the host's memory.
bool locks_managed_memory(const Properties&) { return false; }
using PointerFacts = hipPointerAttribute_t;
bool is_device_memory(const PointerFacts& facts) {
#if HIP_VERSION_MAJOR >= 6
  return facts.type == hipMemoryTypeDevice;
#else
  return facts.memoryType == hipMemoryTypeDevice;
#endif
}
Status find_device(hipStream_t stream, int* device) {
  *device = hipGetStreamDeviceId(stream);
  return *device >= 0 ? hipSuccess : hipErrorInvalidHandle;
}

#endif

/// The label of the latest kernel on each device. Any later call may be the one to report its
/// fault.
struct Suspects {
  std::mutex mutex;
  std::map<int, std::string> by_device;
};

Suspects& suspects() {
  static Suspects& instance = *new Suspects;
  return instance;
}

/// Keeps a status that Cohort deals with from the user's next GetLastError, and no other.
Status noted(Status status) {
  if (status != GPU(Success) && GPU(PeekAtLastError)() == status) {
    static_cast<void>(GPU(GetLastError)());
  }
  return status;
}

/// `kernel` is the label of the kernel that the call was for.
void check(Status status, const char* call, int device, std::string_view kernel = {}) {
  if (status == GPU(Success)) return;
  std::string text = formatted("%s%s failed", prefix, call);
  if (!kernel.empty()) text.append(" for the kernel \"").append(kernel).append("\"");
  text += formatted(": %s (%s).", GPU(GetErrorString)(status), GPU(GetErrorName)(status));
  if (status == no_code || status == GPU(ErrorInvalidDeviceFunction)) {
    fail("%s Add this GPU to %s and rebuild.", text.c_str(), architecture_option);
  }
  std::unique_lock lock(suspects().mutex);
  if (const auto found = suspects().by_device.find(device); found != suspects().by_device.end()) {
    text += formatted(" The latest kernel on device %d is \"%s\".", device, found->second.c_str());
  }
  lock.unlock();
  fail("%s", text.c_str());
}

/// Exit handlers and static destructors may run after the runtime's, which leaves nothing to wait
/// for or to release.
Status unless_unloading(Status status) { return status == unloading ? GPU(Success) : status; }

void check_release(Status status, const char* what) noexcept {
  if (unless_unloading(status) == GPU(Success)) return;
  warn("could not release %s: %s", what, GPU(GetErrorString)(status));
}

/// How many allocations there are that the host shares with the GPU's caches.
constinit std::atomic<long> cached_allocations = 0;
bool is_cached(Memory kind) {
  return caches_host_memory && (kind == Memory::managed || kind == Memory::pinned);
}

constinit std::atomic<int> selected_device = 0;
constinit thread_local bool is_new_thread = true;

/// Makes a device current until the end of the scope.
class OnDevice {
 public:
  explicit OnDevice(int device) noexcept : status_(GPU(GetDevice)(&previous_)) {
    const bool was_new_thread = std::exchange(is_new_thread, false);
    if (status_ != GPU(Success) || previous_ == device) return;
    // Every thread starts on device 0. Going back there would make a context on a GPU that is
    // another rank's, or fail if that rank has it to itself.
    if (was_new_thread && previous_ == 0) previous_ = selected_device;
    status_ = GPU(SetDevice)(device);
    must_return_ = status_ == GPU(Success) && previous_ != device;
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (must_return_) check_release(noted(GPU(SetDevice)(previous_)), "the current device");
  }
  Status status() const { return status_; }

 private:
  int previous_ = 0;
  Status status_;
  bool must_return_ = false;
};

/// The status of `call()` with `device` current.
template <class Call>
Status on(int device, const Call& call) {
  const OnDevice scope(device);
  return noted(scope.status() == GPU(Success) ? call() : scope.status());
}

#define ON(device, name, ...) on(device, [&] { return GPU(name)(__VA_ARGS__); })
#define CHECKED(device, name, ...) check(ON(device, name, __VA_ARGS__), #name, device)
#define CHECKED_FOR(kernel, device, name, ...) \
  check(ON(device, name, __VA_ARGS__), #name, device, kernel)

GPU(Stream_t) native(Stream stream) { return static_cast<GPU(Stream_t)>(stream.handle); }
GPU(Event_t) native(void* event) { return static_cast<GPU(Event_t)>(event); }

GPU(Graph_t) native_graph(void* graph) { return static_cast<GPU(Graph_t)>(graph); }
GPU(GraphExec_t) native_executable(void* graph) { return static_cast<GPU(GraphExec_t)>(graph); }

/// Makes `call`, which is the vendor's function `name` for adding a node.
template <class Call, class... Details>
Graph::Node add_node(Call call, const char* name, void* graph, std::span<const Graph::Node> after,
                     int device, std::string_view kernel, Details... details) {
  std::vector<GPU(GraphNode_t)> earlier;
  for (const Graph::Node node : after) earlier.push_back(static_cast<GPU(GraphNode_t)>(node));
  GPU(GraphNode_t) node = nullptr;
  const auto add = [&] {
    return call(&node, native_graph(graph), earlier.data(), earlier.size(), details...);
  };
  check(on(device, add), name, device, kernel);
  return node;
}

#define ADD_NODE(name, ...) add_node(GPU(name), #name, handle_, __VA_ARGS__)

void destroy_graph(int device, void* graph) noexcept {
  if (graph != nullptr) check_release(ON(device, GraphDestroy, native_graph(graph)), "a graph");
}

}  // namespace

const char* const name = space_name;

int count_devices(const char*& why_none) {
  int count = 0;
  const Status status = noted(GPU(GetDeviceCount)(&count));
  why_none = GPU(GetErrorString)(status == GPU(Success) ? GPU(ErrorNoDevice) : status);
  if (status == GPU(ErrorInsufficientDriver)) why_none = "the driver is missing or too old";
  return status == GPU(Success) ? count : 0;
}

DeviceFacts describe_device(int device) {
  Properties properties{};
  check(noted(GPU(GetDeviceProperties)(&properties, device)), "GetDeviceProperties", device);
  DeviceFacts facts{};
  std::snprintf(facts.name, sizeof facts.name, "%s", properties.name);
  facts.multiprocessors = static_cast<unsigned>(properties.multiProcessorCount);
  facts.warp_size = static_cast<unsigned>(properties.warpSize);
  facts.threads_per_multiprocessor = static_cast<unsigned>(properties.maxThreadsPerMultiProcessor);
  facts.max_blocks = grid_limit;
  facts.shared_bytes = shared_limit(properties);
  facts.memory_bytes = properties.totalGlobalMem;
  facts.locks_managed_memory = locks_managed_memory(properties);
  facts.runs_in_lockstep = runs_in_lockstep;
  facts.has_gates = has_gates(device, properties);
  return facts;
}

void select_device(int device) {
  selected_device = device;
  is_new_thread = false;
  // Selecting a device starts its context, which a program on host spaces does not need.
  int current = 0;
  if (noted(GPU(GetDevice)(&current)) == GPU(Success) && current == device) return;
  check(noted(GPU(SetDevice)(device)), "SetDevice", device);
}

void with_device(int device, const std::function<void()>& function) {
  const OnDevice scope(device);
  check(noted(scope.status()), "SetDevice", device);
  function();
}

void synchronize_device(int device) {
  check(unless_unloading(on(device, GPU(DeviceSynchronize))), "DeviceSynchronize", device);
}

void* allocate(Memory kind, int device, std::size_t bytes) {
  void* address = nullptr;
  const Status status = on(device, [&] {
    if (kind == Memory::device) return GPU(Malloc)(&address, bytes);
    if (kind == Memory::managed) return allocate_managed(&address, bytes, device);
    return allocate_pinned(&address, bytes, kind == Memory::coherent);
  });
  if (status == out_of_memory) return nullptr;
  check(status, "Malloc", device);
  if (is_cached(kind)) ++cached_allocations;
  return address;
}

void release(Memory kind, int device, void* address) noexcept {
  const auto free = [&] {
    return kind == Memory::device || kind == Memory::managed ? GPU(Free)(address)
                                                             : release_pinned(address);
  };
  check_release(on(device, free), "memory");
  if (is_cached(kind)) --cached_allocations;
}

bool hides_writes_until_fence() { return cached_allocations != 0; }

std::size_t free_bytes(int device) {
  std::size_t free = 0;
  std::size_t total = 0;
  CHECKED(device, MemGetInfo, &free, &total);
  return free;
}

int device_of(const void* address) {
  PointerFacts facts{};
  const Status status = ON(selected_device, PointerGetAttributes, &facts, address);
  return status == GPU(Success) && is_device_memory(facts) ? facts.device : -1;
}

// The program may have enabled it already, and a GPU has only so many peers. Copies work without.
void enable_peer_access(int device, int peer) {
  int is_possible = 0;
  CHECKED(device, DeviceCanAccessPeer, &is_possible, device, peer);
  if (is_possible != 0) static_cast<void>(ON(device, DeviceEnablePeerAccess, peer, 0));
}

// As in Kokkos, the stream is a blocking one: it stays in order with the user's calls on stream 0.
Stream create_stream(int device) {
  GPU(Stream_t) stream = nullptr;
  CHECKED(device, StreamCreate, &stream);
  return {stream, device};
}

Stream adopt_stream(void* handle) {
  Stream stream{handle};
  check(noted(find_device(native(stream), &stream.device)), "StreamGetDevice", -1);
  return stream;
}

void destroy(Stream stream) noexcept {
  check_release(ON(stream.device, StreamDestroy, native(stream)), "a stream");
}

void synchronize(Stream stream) {
  const Status status = ON(stream.device, StreamSynchronize, native(stream));
  check(unless_unloading(status), "StreamSynchronize", stream.device);
}

// A kernel's fault is sticky, so the next fence reports what this and Event::reached pass over.
void drain(Stream stream) noexcept {
  static_cast<void>(ON(stream.device, StreamSynchronize, native(stream)));
}

bool poll(Stream stream) {
  const Status status = ON(stream.device, StreamQuery, native(stream));
  if (status == GPU(ErrorNotReady)) return false;
  check(status, "StreamQuery", stream.device);
  return true;
}

bool is_capturing(Stream stream) noexcept {
  GPU(StreamCaptureStatus) status = GPU(StreamCaptureStatusNone);
  return ON(stream.device, StreamIsCapturing, native(stream), &status) == GPU(Success) &&
         status != GPU(StreamCaptureStatusNone);
}

Event::Event(Stream stream) : stream_(stream) {
  GPU(Event_t) event = nullptr;
  CHECKED(stream.device, EventCreateWithFlags, &event, event_flags);
  handle_ = event;
}

Event::~Event() { check_release(ON(stream_.device, EventDestroy, native(handle_)), "an event"); }

void Event::record() { CHECKED(stream_.device, EventRecord, native(handle_), native(stream_)); }

bool Event::reached() const noexcept {
  return ON(stream_.device, EventQuery, native(handle_)) != GPU(ErrorNotReady);
}

void Event::hold_back(Stream other) const {
  CHECKED(other.device, StreamWaitEvent, native(other), native(handle_), 0);
}

Gate::Gate(Stream stream) : stream_(stream) {
  void* word = nullptr;
  check(on(stream.device, [&] { return allocate_gate(&word); }), "Malloc", stream.device);
  word_ = static_cast<std::uint64_t*>(word);
  open(0);
}

Gate::~Gate() {
  check_release(on(stream_.device, [&] { return release_gate(word_); }), "memory");
}

void Gate::hold_until(std::uint32_t number) {
  check(on(stream_.device, [&] { return wait_for_value(native(stream_), word_, number); }),
        "StreamWaitValue", stream_.device);
}

void copy(Stream stream, void* to, const void* from, std::size_t bytes) {
  CHECKED(stream.device, MemcpyAsync, to, from, bytes, GPU(MemcpyDefault), native(stream));
}

void zero(Stream stream, void* address, std::size_t bytes) {
  CHECKED(stream.device, MemsetAsync, address, 0, bytes, native(stream));
}

// The runtime has copied `value` by the time it returns, since that is in pageable memory.
bool set_pointer(Stream stream, const void* variable, void* value) {
  Status status = GPU(Success);
  with_device(stream.device, [&] {
    status = noted(GPU(MemcpyToSymbolAsync)(variable, &value, sizeof value, 0,
                                            GPU(MemcpyHostToDevice), native(stream)));
  });
  if (status == GPU(ErrorInvalidSymbol)) return !registers_code_last;
  if (status != no_code) check(status, "MemcpyToSymbolAsync", stream.device);
  return true;
}

// Not LaunchHostFunc: after a fault it would never free the function, and HIP 5 does not export it.
void call_on_host(Stream stream, std::function<void(bool)> function) {
  using Function = decltype(function);
  const auto run = [](GPU(Stream_t), Status status, void* data) {
    const std::unique_ptr<Function> mine(static_cast<Function*>(data));
    (*mine)(status != GPU(Success));
  };
  auto queued = std::make_unique<Function>(std::move(function));
  CHECKED(stream.device, StreamAddCallback, native(stream), run, queued.get(), 0);
  static_cast<void>(queued.release());
}

void launch(Stream stream, Entry entry, Shape shape, const void* argument, std::size_t,
            std::string_view label) {
  void* arguments[] = {const_cast<void*>(argument)};
  CHECKED_FOR(label, stream.device, LaunchKernel, entry, dim3(shape.blocks), dim3(shape.threads),
              arguments, shape.shared_bytes, native(stream));
  const std::lock_guard lock(suspects().mutex);
  suspects().by_device[stream.device] = label;
}

// Relaxed, so that this thread and others may still allocate, and wait for other streams.
void begin_capture(Stream stream) {
  CHECKED(stream.device, StreamBeginCapture, native(stream), GPU(StreamCaptureModeRelaxed));
}

void abandon_capture(Stream stream) noexcept {
  GPU(Graph_t) graph = nullptr;
  static_cast<void>(ON(stream.device, StreamEndCapture, native(stream), &graph));
  destroy_graph(stream.device, graph);
}

Graph::Graph(int device, void* adopted)
    : device_(device), is_adopted_(adopted != nullptr), handle_(adopted) {
  if (is_adopted_) return;
  GPU(Graph_t) graph = nullptr;
  CHECKED(device, GraphCreate, &graph, 0);
  handle_ = graph;
}

Graph::~Graph() {
  if (executable_ != nullptr) {
    check_release(ON(device_, GraphExecDestroy, native_executable(executable_)), "a graph");
  }
  if (!is_adopted_) destroy_graph(device_, handle_);
}

Graph::Node Graph::add_join(std::span<const Node> after) {
  return ADD_NODE(GraphAddEmptyNode, after, device_, {});
}

Graph::Node Graph::add_kernel(Node after, int device, Entry entry, Shape shape,
                              const void* argument, std::size_t, std::string_view label) {
  void* arguments[] = {const_cast<void*>(argument)};
  GPU(KernelNodeParams) kernel{};
  kernel.func = const_cast<void*>(entry);
  kernel.gridDim = dim3(shape.blocks);
  kernel.blockDim = dim3(shape.threads);
  kernel.sharedMemBytes = static_cast<unsigned>(shape.shared_bytes);
  kernel.kernelParams = arguments;
  return ADD_NODE(GraphAddKernelNode, {&after, 1}, device, label, &kernel);
}

Graph::Node Graph::add_copy(Node after, int device, void* to, const void* from, std::size_t bytes) {
  return ADD_NODE(GraphAddMemcpyNode1D, {&after, 1}, device, {}, to, from, bytes,
                  GPU(MemcpyDefault));
}

Graph::Node Graph::add_zero(Node after, int device, void* address, std::size_t bytes) {
  GPU(MemsetParams) fill{};
  fill.dst = address;
  fill.elementSize = 1;
  fill.width = fill.pitch = bytes;
  fill.height = 1;
  return ADD_NODE(GraphAddMemsetNode, {&after, 1}, device, {}, &fill);
}

Graph::Node Graph::add_call(Node after, void (*function)(void*), void* data) {
  const GPU(HostNodeParams) call{function, data};
  return ADD_NODE(GraphAddHostNode, {&after, 1}, device_, {}, &call);
}

// The child node has a clone of what was captured.
Graph::Node Graph::add_captured(Node after, Stream stream) {
  struct Captured {
    int device;
    GPU(Graph_t) graph = nullptr;
    ~Captured() { destroy_graph(device, graph); }
  } child{stream.device};
  CHECKED(stream.device, StreamEndCapture, native(stream), &child.graph);
  std::size_t nodes = 0;
  CHECKED(stream.device, GraphGetNodes, child.graph, nullptr, &nodes);
  if (nodes == 0) return nullptr;
  return ADD_NODE(GraphAddChildGraphNode, {&after, 1}, stream.device, {}, child.graph);
}

void Graph::instantiate() {
  GPU(GraphExec_t) executable = nullptr;
  CHECKED(device_, GraphInstantiateWithFlags, &executable, native_graph(handle_), 0);
  executable_ = executable;
}

void Graph::launch(Stream stream) {
  CHECKED(stream.device, GraphLaunch, native_executable(executable_), native(stream));
  const std::lock_guard lock(suspects().mutex);
  suspects().by_device[stream.device] = "one of a graph";
}

KernelFacts prepare_kernel(int device, Entry entry, std::size_t device_shared_bytes,
                           std::string_view label) {
  GPU(FuncAttributes) attributes{};
  CHECKED_FOR(label, device, FuncGetAttributes, &attributes, entry);
  const std::size_t bytes = device_shared_bytes - attributes.sharedSizeBytes;
  check(on(device, [&] { return allow_shared(entry, bytes); }), "FuncSetAttribute", device, label);
  return {static_cast<unsigned>(attributes.maxThreadsPerBlock), bytes};
}

unsigned resident_blocks(int device, Entry entry, Shape shape, std::string_view label) {
  int blocks = 0;
  CHECKED_FOR(label, device, OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, entry,
              static_cast<int>(shape.threads), shape.shared_bytes);
  return static_cast<unsigned>(blocks);
}

}  // namespace cohort::detail::vendor
