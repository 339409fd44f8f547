/* Stealing (exec_spaces/host/schedule/stealing.hpp), in groups of two. Two of five teams claim the
   pieces of all, in two launches between which nothing is reset. Each piece must be claimed once,
   and no team may stop while one is left. The planted faults:

     REPORTS_EARLY a team reports its victim empty after the first piece
     IGNORES_ROUND a group's count from the previous launch is believed */
#define OWNERS 5
#define GROUP 2
#define TEAMS 2
#define ROUNDS 2

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define PIECES(owner) ((owner) % 2 == 0 -> 1 : 2)
#define MEMBERS(first) ((MIN(span, OWNERS - (first)) + span / GROUP - 1) / (span / GROUP))
#define STAMP(count) round * 16 + count
#define COUNT_IN(word) (word / 16 == round -> word % 16 : 0)
#define EMPTIED(first) emptied[(first) * 2 + span / GROUP / GROUP]
#ifdef IGNORES_ROUND
#define IS_EMPTY(first) (EMPTIED(first) % 16 == MEMBERS(first))
#else
#define IS_EMPTY(first) (COUNT_IN(EMPTIED(first)) == MEMBERS(first))
#endif
#ifdef REPORTS_EARLY
#define WAS_LAST (seen == 0)
#else
#define WAS_LAST (seen + 1 == PIECES(victim))
#endif

byte round = 1, joined;
byte pieces_taken[OWNERS], emptied[OWNERS * 2];
byte claims[OWNERS]; /* A bit for each piece. */
hidden byte i;

/* A compare-and-swap loop. */
#define COUNT_UP(word, limit) d_step { seen = COUNT_IN(word); word = STAMP(MIN(seen + 1, limit)) }

active [TEAMS] proctype team() {
  byte own_round, passed, victim, skipped, span, seen;
  for (own_round : 1 .. ROUNDS) {
    round == own_round;
    do
    :: passed >= OWNERS -> break
    :: else ->
       d_step { victim = (_pid * 3 + passed) % OWNERS; span = GROUP }
       do
       :: d_step {
            span < OWNERS && victim % span == 0 && IS_EMPTY(victim) ->
            skipped = MIN(span, OWNERS - victim); span = span * GROUP
          }
       :: !(span < OWNERS && victim % span == 0 && IS_EMPTY(victim)) -> break
       od;
       if
       :: skipped != 0 -> passed = passed + skipped
       :: else ->
          COUNT_UP(pieces_taken[victim], PIECES(victim));
          if
          :: seen == PIECES(victim) -> passed++
          :: else ->
             d_step {
               assert(!(claims[victim] >> seen & 1));
               claims[victim] = claims[victim] | 1 << seen;
               span = (WAS_LAST -> GROUP : OWNERS)
             }
             do
             :: span >= OWNERS -> break
             :: else ->
                COUNT_UP(EMPTIED(victim - victim % span), MEMBERS(victim - victim % span));
                span = (seen + 1 == MEMBERS(victim - victim % span) -> span * GROUP : OWNERS)
             od
          fi
       fi;
       atomic { skipped = 0; span = 0; seen = 0; victim = 0 }
    od;
    atomic {
      for (i : 0 .. OWNERS - 1) { assert(COUNT_IN(pieces_taken[i]) == PIECES(i)) }
      passed = 0;
      joined++;
      if
      :: joined == TEAMS -> for (i : 0 .. OWNERS - 1) { claims[i] = 0 } joined = 0; round++
      :: else
      fi
    }
  }
}
