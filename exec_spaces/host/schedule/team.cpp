// Barriers and collectives of host teams.
//
// In stage k a member posts the total of its block of 2^k ranks, and reads that of the neighbouring
// block. It writes only its own lines. Successive exchanges use alternate mailboxes: a member can
// be two exchanges on only after every teammate has finished reading the first.
#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/schedule/workplace.hpp>

#include <bit>
#include <cstring>

namespace cohort::detail::host {
namespace {

struct alignas(separate_lines) Mailbox {
  unsigned char message[TeamState::message_bytes];
  StampedCount posted;
};

}  // namespace

std::size_t mailbox_bytes(int size) {
  return 2 * std::bit_width(static_cast<unsigned>(size - 1)) * sizeof(Mailbox);
}

void TeamState::exchange(void* value, std::size_t bytes, Combine combine, void* context) {
  const std::uint32_t count = ++exchanges;
  const auto mailbox = [&](int member, unsigned stage) -> Mailbox& {
    char* mailboxes = workplace->scratch.team_reduce(leader + member);
    return reinterpret_cast<Mailbox*>(mailboxes)[2 * stage + count % 2];
  };
  unsigned stage = 0;
  for (int block = 1; block < size; block *= 2, ++stage) {
    const int neighbours = (rank ^ block) & -block;
    if (neighbours >= size) continue;
    // Any member of a block will do, and the last block may be short.
    const int partner = (rank ^ block) < size ? rank ^ block : size - 1;

    Mailbox& mine = mailbox(rank, stage);
    if (bytes != 0) std::memcpy(mine.message, value, bytes);
    // Releases the message, and all that this member did before, to the acquire in await().
    mine.posted.store(stamp(round, count), std::memory_order_release);
    const Mailbox& theirs = mailbox(partner, stage);
    workplace->await(theirs.posted, stamp(round, count));
    if (bytes != 0) combine(context, value, theirs.message, partner < rank);
  }
}

void TeamState::barrier() { exchange(nullptr, 0, nullptr, nullptr); }

}  // namespace cohort::detail::host
