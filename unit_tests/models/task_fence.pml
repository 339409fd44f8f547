/* A global fence in a host task (exec_spaces/host/task_queue.cpp). A program sends any three
   kernels, tasks or wait_for()s to two partitions. A task may send a kernel to the other partition,
   and then fences. The fence must outlast that kernel, and those that the program sent there before
   the task. It may throw instead, but only if some task has sent a kernel. No thread may wait for
   ever. The planted faults:

     WAITS_FOR_ALL  a fence waits for all that the other partition holds
     FORGETS_OWN    a fence does not wait for what its own task sent
     SEES_NO_CIRCLE a fence goes on waiting for a partition that waits for it */
#define SENT 3
#define AT(queue, position) entries[(queue) * SENT + (position)]

mtype = { kernel, task, wait_for }
typedef Entry { mtype kind; byte origin, stamp, sender, others_end }
Entry entries[2 * SENT];
byte posted[2], finished[2], stamps;
byte awaited[2]; /* The other's ticket in each partition's Wait. */
bool task_has_sent;
hidden byte i;

/* Under the queue's mutex. */
inline post(queue, its_kind, task_stamp) {
  d_step {
    stamps++;
    AT(queue, posted[queue]).kind = its_kind;
    AT(queue, posted[queue]).origin = (task_stamp != 0 -> task_stamp : stamps);
    AT(queue, posted[queue]).stamp = stamps;
    AT(queue, posted[queue]).sender = task_stamp;
    AT(queue, posted[queue]).others_end = (its_kind == wait_for -> posted[1 - (queue)] : 0);
    posted[queue]++
  }
}

#define OWN AT(_pid, finished[_pid])
#define OTHER AT(1 - _pid, i)
#define IS_WAITING(queue) (finished[1 - (queue)] < awaited[queue])
#define IS_EARLIER_KERNEL (OTHER.kind == kernel && OTHER.origin < OWN.origin)
#if defined(WAITS_FOR_ALL)
#define IS_AWAITED true
#elif defined(FORGETS_OWN)
#define IS_AWAITED IS_EARLIER_KERNEL
#else
#define IS_AWAITED (OTHER.sender == OWN.stamp || IS_EARLIER_KERNEL)
#endif

inline fence() {
  d_step {
    for (i : finished[1 - _pid] .. posted[1 - _pid] - 1) {
      ticket = (IS_AWAITED -> i + 1 : ticket)
    }
    skip
  }
  d_step { awaited[_pid] = ticket; ticket = 0 }
  if
  :: d_step {
       !IS_WAITING(_pid) ->
       for (i : finished[1 - _pid] .. posted[1 - _pid] - 1) {
         assert(OTHER.sender != OWN.stamp);
         assert(!(OTHER.kind == kernel && OTHER.sender == 0 && OTHER.stamp < OWN.stamp))
       }
       awaited[_pid] = 0
     }
#ifndef SEES_NO_CIRCLE
  :: d_step { IS_WAITING(0) && IS_WAITING(1) -> assert(task_has_sent); awaited[_pid] = 0 }
#endif
  fi
}

active [2] proctype partition() {
  byte ticket;
end:
  do
  :: finished[_pid] < posted[_pid] ->
     if
     :: OWN.kind == kernel
     :: OWN.kind == wait_for -> awaited[_pid] = OWN.others_end; !IS_WAITING(_pid)
     :: OWN.kind == task -> fence()
     :: OWN.kind == task -> task_has_sent = true; post(1 - _pid, kernel, OWN.stamp); fence()
     fi;
     d_step { awaited[_pid] = 0; finished[_pid]++ }
  od
}

active proctype program() {
  byte count, to;
  for (count : 1 .. SENT) {
    atomic {
      select (to : 0 .. 1);
      if
      :: post(to, kernel, 0)
      :: post(to, task, 0)
      :: post(to, wait_for, 0)
      fi;
      to = 0
    }
  }
}
