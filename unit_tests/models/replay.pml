/* Replay::run_slot (exec_spaces/graph/replay.cpp) on three threads, for two submissions of this timetable:

     slot  threads  needs    ends with
     0     0 to 2            a barrier, the storing of its result, and a report
     1     2        0        a report
     2     0 and 1  0        a barrier and a report
     3     0 to 2   1 and 2  the join

   Any share may throw. No slot may start before what it needs is whole, and no thread may wait for
   ever. With BROKEN, a thread does not look for a failure after its barrier. */
#define THREADS 3
#define SLOTS 4
#define FIRST(slot) (slot == 1 -> 2 : 0)
#define SIZE(slot) (slot == 1 -> 1 : (slot == 2 -> 2 : 3))
#define WHOLE(slot) (shares[slot] == SIZE(slot))

byte round = 1, joined;
bool has_failed, has_result;
byte shares[SLOTS], arrived[SLOTS];
byte reported_round[THREADS], slots_done[THREADS];

inline await(condition) {
  if
  :: condition
  :: has_failed -> goto join
  fi
}
#define REPORTED(slot) (reported_round[FIRST(slot)] == round && slots_done[FIRST(slot)] > slot)

active [THREADS] proctype thread() {
  byte slot, own_round;
  for (own_round : 1 .. 2) {
    round == own_round;
    for (slot : 0 .. SLOTS - 1) {
      if
      :: _pid >= FIRST(slot) && _pid < FIRST(slot) + SIZE(slot) ->
         if
         :: slot == 1 || slot == 2 -> await(REPORTED(0)); assert(has_result)
         :: slot == 3 -> await(REPORTED(1)); await(REPORTED(2)); assert(WHOLE(1) && WHOLE(2))
         :: else
         fi;
         if
         :: shares[slot]++
         :: has_failed /* The scheduler hands out no more work. */
         :: has_failed = true; goto join
         fi;
         if
         :: slot == 0 || slot == 2 -> arrived[slot]++; await(arrived[slot] == SIZE(slot))
         :: else
         fi;
#ifndef BROKEN
         if
         :: has_failed -> goto join
         :: else
         fi;
#endif
         if
         :: _pid == FIRST(slot) && slot != 3 ->
            assert(WHOLE(slot));
            has_result = has_result || slot == 0;
            d_step { reported_round[_pid] = round; slots_done[_pid] = slot + 1 }
         :: else
         fi
      :: else
      fi
    }
join:
    atomic {
      joined++;
      if
      :: joined == THREADS ->
         for (slot : 0 .. SLOTS - 1) { shares[slot] = 0; arrived[slot] = 0 }
         joined = 0; has_failed = false; has_result = false; round++
      :: else
      fi;
      slot = 0
    }
  }
}
