/* TeamState::exchange (exec_spaces/host/schedule/team.cpp), which is also the barrier, for a team of SIZE. Each
   member must end each exchange with the contribution of all, and none may wait for ever.
   With BROKEN, successive exchanges use the same mailboxes. */
#ifndef SIZE
#define SIZE 3
#endif
#define STAGES 3
#define EXCHANGES 3
#ifdef BROKEN
#define MAILBOX(member) (((member) * STAGES + stage) * 2)
#else
#define MAILBOX(member) (((member) * STAGES + stage) * 2 + count % 2)
#endif

byte posted[SIZE * STAGES * 2];
byte message[SIZE * STAGES * 2];

active [SIZE] proctype member() {
  byte count, stage, block, partner, value;
  for (count : 1 .. EXCHANGES) {
    d_step { value = count << _pid; stage = 0; block = 1 }
    do
    :: block >= SIZE -> break
    :: else ->
       if
       :: (_pid ^ block) / block * block < SIZE ->
          partner = ((_pid ^ block) < SIZE -> (_pid ^ block) : SIZE - 1);
          message[MAILBOX(_pid)] = value;
          posted[MAILBOX(_pid)] = count;
          posted[MAILBOX(partner)] == count;
          value = value + message[MAILBOX(partner)]
       :: else
       fi;
       d_step { block = block * 2; stage++; partner = 0 }
    od;
    assert(value == count * ((1 << SIZE) - 1))
  }
}
