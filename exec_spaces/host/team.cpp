// Barriers and collectives of host teams.
//
// In round k a member posts the total of its block of 2^k ranks, and reads that of the neighbouring
// block. It writes only its own lines. Successive exchanges use alternate mailboxes: a member can
// be two exchanges on only after every teammate has finished reading the first.
#include <cohort/exec_spaces/host/launch.hpp>
#include <cohort/exec_spaces/host/team_member.hpp>

#include <bit>
#include <cstring>

namespace cohort::detail::host {
namespace {

struct alignas(separate_lines) Mailbox {
  unsigned char message[Seat::message_bytes];
  std::atomic<std::uint64_t> stamp;
};

}  // namespace

std::size_t mailbox_bytes(int size) {
  return 2 * std::bit_width(static_cast<unsigned>(size - 1)) * sizeof(Mailbox);
}

void Seat::exchange(void* value, std::size_t bytes, Combine combine, void* context) {
  const std::uint32_t count = ++exchanges;
  const auto mailbox = [&](int member, unsigned round) -> Mailbox& {
    char* mailboxes = launch->scratch().team_reduce(leader + member);
    return reinterpret_cast<Mailbox*>(mailboxes)[2 * round + count % 2];
  };
  unsigned round = 0;
  for (int block = 1; block < size; block *= 2, ++round) {
    const int neighbours = (rank ^ block) & -block;
    if (neighbours >= size) continue;
    // Any member of a block will do, and the last block may be short.
    const int partner = (rank ^ block) < size ? rank ^ block : size - 1;

    Mailbox& mine = mailbox(rank, round);
    if (bytes != 0) std::memcpy(mine.message, value, bytes);
    mine.stamp.store(launch->stamp(count), std::memory_order_release);
    const Mailbox& theirs = mailbox(partner, round);
    launch->await(theirs.stamp, count);
    if (bytes != 0) combine(context, value, theirs.message, partner < rank);
  }
}

void Seat::barrier() { exchange(nullptr, 0, nullptr, nullptr); }

void Seat::show(const void* value) {
  launch->desk(leader + rank).shown = value;
  barrier();
}

const void* Seat::shown_by(int member) const { return launch->desk(leader + member).shown; }

}  // namespace cohort::detail::host
