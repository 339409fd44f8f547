/* LaunchCount (exec_spaces/host/schedule/launch_count.hpp): one thread launches in a loop, one
   submits a graph of two kernels and one launches once, while a fourth fences the instance. No two
   may run at once, a fence must outlast the launch that it found, and no thread may wait for ever.
   Each of the others may pass the head of the queue once at most. The planted faults:

     PLAIN_STORE     a launch starts with a store, in place of a compare-and-swap
     IGNORES_WAITERS a thread tries to start although others wait */
#define LAUNCHERS 3
#define LAUNCHES 3

byte count, waiters;
bool queue_is_locked;
byte running, ended, passes;

inline try_to_start() {
  idle = count & 254;
  d_step {
#ifdef PLAIN_STORE
    has_started = true;
#else
    has_started = count == idle;
#endif
    count = (has_started -> idle + 1 : count);
    idle = 0
  }
}

active [LAUNCHERS] proctype launcher() {
  byte idle, launch;
  bool has_started;
  for (launch : 1 .. (_pid == 0 -> LAUNCHES : 1)) {
    if
#ifndef IGNORES_WAITERS
    :: waiters != 0
#endif
    :: else -> try_to_start()
    fi;
    if
    :: has_started -> d_step { passes = passes + queue_is_locked; assert(passes < LAUNCHERS) }
    :: else ->
       waiters++;
       d_step { !queue_is_locked -> queue_is_locked = true }
       do
       :: has_started -> break
       :: !has_started && count % 2 == 0 -> try_to_start()
       od;
       waiters--;
       d_step { queue_is_locked = false; passes = 0 }
    fi;
    d_step { running++; assert(running == 1) }
    d_step { running--; ended++; has_started = false }
    count = count + (_pid == 1 -> 3 : 1)
  }
}

active proctype fence() {
  byte launch, begun;
  d_step { launch = count; begun = ended + running }
  launch % 2 == 0 || count != launch;
  assert(ended >= begun)
}
