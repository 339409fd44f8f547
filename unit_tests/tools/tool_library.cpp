// A tool in the style of Kokkos Tools, built without any header of Cohort's. It logs its calls.
#include <cinttypes>
#include <cstdio>

struct SpaceHandle {
  char name[64];
};

extern "C" {

void kokkosp_init_library(int, std::uint64_t version, std::uint32_t, void*) {
  std::fprintf(stderr, "init %" PRIu64 ";", version);
}

void kokkosp_parse_args(int argc, char** argv) {
  std::fprintf(stderr, "%d arguments, last %s;", argc, argv[argc - 1]);
}

void kokkosp_begin_parallel_for(const char* name, std::uint32_t, std::uint64_t* id) {
  std::fprintf(stderr, "begin %s;", name);
  *id = 42;
}

void kokkosp_end_parallel_for(std::uint64_t id) { std::fprintf(stderr, "end %" PRIu64 ";", id); }

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void*, std::uint64_t bytes) {
  std::fprintf(stderr, "allocate %s %s %" PRIu64 ";", space.name, label, bytes);
}

void kokkosp_finalize_library() { std::fprintf(stderr, "finalize;"); }
}
