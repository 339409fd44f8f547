/* Signal (exec_spaces/host/threads/waiting.hpp) as a thread pool uses it: orders go out, reports come back, and
   any wait may give up polling and sleep. No wake-up may be lost, which Spin would report as an
   invalid end state. The code makes these accesses sequentially consistent, as Spin does.
   With BROKEN, a waiter sleeps without announcing itself first. */
#define WORKERS 2
#define ROUNDS 3
#define ORDER WORKERS

byte value[WORKERS + 1];    /* Each worker's report, then the order. */
byte sleepers[WORKERS + 1];
byte asleep_on[WORKERS + 1] = 255;
byte payload;
byte done[WORKERS];

inline raise_to(signal, count) {
  value[signal] = count;
  if
  :: sleepers[signal] != 0 -> d_step {
       for (i : 0 .. WORKERS) {
         if
         :: asleep_on[i] == signal -> asleep_on[i] = 255
         :: else
         fi
       }
       i = 0
     }
  :: else
  fi
}

inline await(me, signal, target) {
  if
  :: value[signal] >= target
  :: true ->
#ifndef BROKEN
     sleepers[signal]++;
#endif
     do
     :: seen = value[signal];
        if
        :: seen >= target -> break
        :: else
        fi;
        /* A futex compares and falls asleep in one step. */
        atomic { asleep_on[me] = (value[signal] == seen -> signal : 255) };
        asleep_on[me] == 255
     od;
#ifndef BROKEN
     sleepers[signal]--
#endif
  fi
}

active [WORKERS] proctype worker() {
  byte round, seen, i;
  for (round : 1 .. ROUNDS) {
    await(_pid, ORDER, round);
    assert(payload == round);
    done[_pid] = round;
    raise_to(_pid, round)
  }
}

active proctype caller() {
  byte round, seen, i, child;
  for (round : 1 .. ROUNDS) {
    payload = round;
    raise_to(ORDER, round);
    for (child : 0 .. WORKERS - 1) {
      await(WORKERS, child, round);
      assert(done[child] == round)
    }
  }
}
