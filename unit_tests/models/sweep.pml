/* Pass::run_part (exec_spaces/host/sweep/pass.cpp), with the Front and Borders of front.hpp, for
   three stages and three parts on THREADS. The middle part has any width up to twice the lag, and
   the middle stage may be cut at every index or only at even ones. Any one block may throw.

   Each point must run after all earlier points within reach, and no thread may wait for ever. If
   nothing throws, each point must run once. The planted faults:

     TELLS_EARLY       a part frees the previous one an index too soon
     SPEAKS_ALONE      a narrow part frees the previous one without hearing from the next
     TELLS_UNDONE      a part that stopped for another's exception frees the previous one
     IGNORES_FAILURE   a wait does not end when a kernel throws
     LOWEST_PART_FIRST one of two threads takes its parts in rising order */
#ifdef LOWEST_PART_FIRST
#define THREADS 2
#elif !defined(THREADS)
#define THREADS 3
#endif
#define STAGES 3
#define PARTS 3
#define POINTS 8
#define REACH 1
#define NO_INDEX 99

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define CLAMP(index) ((index) < 0 -> 0 : MIN(index, POINTS))
#define AT(row, k) ((row) * STAGES + (k))

byte block, joined;
byte step[STAGES];
short border[PARTS + 1], horizon[PARTS + 1];
byte cuts[(PARTS + 1) * STAGES];
byte has_run[STAGES]; /* A bit for each point. */
bool has_left_border[PARTS], has_failed;
hidden short h, i, j;

inline await_next_part() {
  if
  :: has_left_border[part + 1]
#ifndef IGNORES_FAILURE
  :: has_failed && !has_left_border[part + 1] -> goto join
#endif
  fi
}

inline lower_rear(stage) {
  if
  :: front[stage] != (has_passed -> cuts[AT(part + 1, stage)] : POINTS) ->
     rear = MIN(rear, front[stage])
  :: else
  fi
}

/* Runs the points of stage k from its front up to the cut. */
inline run_points() {
  for (i : front[k] .. cut - 1) {
    assert(!(has_run[k] >> i & 1));
    for (j : 0 .. k - 1) {
      for (h : CLAMP(i - REACH) .. MIN(i + REACH, POINTS - 1)) { assert(has_run[j] >> h & 1) }
    }
    has_run[k] = has_run[k] | 1 << i
  }
  front[k] = cut
}

inline advance() {
  d_step {
    lead = (lead > rear -> lead : rear) + block;
    lead = (has_passed -> lead : MIN(lead, border[part + 1]));
    rear = NO_INDEX
  }
  for (k : 0 .. STAGES - 1) {
    d_step {
      cut = CLAMP(MIN(lead, rear - REACH));
      cut = MIN(cut - cut % step[k], cuts[AT(part + 1, k)])
    }
    if
    :: cut > front[k] -> d_step { run_points() }
    :: else
    fi;
    d_step { lower_rear(k); cut = 0 }
  }
}

#define HAS_ENDED(k) (front[k] == cuts[AT(part + 1, k)])
#define IS_DONE (HAS_ENDED(0) && HAS_ENDED(1) && HAS_ENDED(2))
#ifdef TELLS_EARLY
#define HAS_LEFT (rear + 1 >= horizon[part])
#else
#define HAS_LEFT (rear >= horizon[part])
#endif

inline run_part() {
  d_step {
    lead = border[part]; rear = NO_INDEX; has_passed = false;
    for (i : 0 .. STAGES - 1) { front[i] = cuts[AT(part, i)]; lower_rear(i) }
  }
  do
  :: IS_DONE || has_failed -> break
  :: else ->
     /* One step is enough for all this: the sooner a part tells, the harder the test. */
     atomic {
       if
       :: !has_passed && lead >= border[part + 1] -> await_next_part(); has_passed = true
       :: else
       fi;
       if
       :: advance()
       :: !has_failed -> has_failed = true; goto join
       fi;
       has_left_border[part] = has_left_border[part] || HAS_LEFT
     }
  od;
  if
  :: !has_left_border[part] ->
#ifndef SPEAKS_ALONE
     if
     :: part + 1 != PARTS -> await_next_part()
     :: else
     fi;
#endif
#ifdef TELLS_UNDONE
     has_left_border[part] = true
#else
     has_left_border[part] = IS_DONE
#endif
  :: else
  fi
}

proctype thread(byte rank) {
  short part, lead, rear;
  byte front[STAGES], k, cut;
  bool has_passed;
#ifdef LOWEST_PART_FIRST
  part = rank;
  do
  :: part < PARTS -> run_part(); part = part + THREADS
#else
  part = rank + (PARTS - 1 - rank) / THREADS * THREADS;
  do
  :: part >= 0 -> run_part(); part = part - THREADS
#endif
  :: else -> break
  od;
join:
  atomic {
    joined++;
    for (i : 0 .. STAGES - 1) {
      assert(joined != THREADS || has_failed || has_run[i] == (1 << POINTS) - 1);
      front[i] = 0
    }
    part = 0; lead = 0; rear = 0; k = 0; cut = 0; has_passed = false
  }
}

init {
  byte rank;
  atomic {
    select (block : 1 .. 2);
    select (rank : 1 .. 2);
    step[0] = 1; step[1] = rank; step[2] = 1;
    select (rank : 1 .. 2);
    border[0] = -NO_INDEX; border[1] = rank; border[PARTS] = NO_INDEX;
    select (rank : 0 .. 4);
    border[2] = border[1] + rank;
    d_step {
      for (i : 0 .. PARTS) {
        horizon[i] = border[i];
        for (j : 0 .. STAGES - 1) {
          h = (CLAMP(horizon[i]) + step[j] - 1) / step[j] * step[j];
          cuts[AT(i, j)] = h;
          horizon[i] = (h != 0 && h + REACH > horizon[i] -> h + REACH : horizon[i])
        }
      }
      rank = 0
    }
    for (rank : 0 .. THREADS - 1) { run thread(rank) }
  }
}
