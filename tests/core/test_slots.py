"""Who gets the next free slot."""

import threading
from contextlib import ExitStack

from cutline.core.execution.slots import MAX_SINGLES_IN_A_ROW, Slot, Slots
from cutline.core.jobs.record import Priority
from cutline.features.images.stages.hosts import JOBS_IN_ALL, Hosts
from tests.support.waiting import wait_for


def single(order):
    return Slot(priority=Priority.SINGLE, order=order)


def order_of_turns(slots, holder, waiters):
    """Each waiter is a slot and the call by which it waits."""
    turns = []

    def work(slot, wait):
        wait(slot)
        turns.append(slot.order)
        slots.release(slot)

    threads = [threading.Thread(target=work, args=waiter) for waiter in waiters]
    for thread in threads:
        thread.start()
    wait_for(lambda: len(slots._waiting) == len(waiters))
    slots.release(holder)
    for thread in threads:
        thread.join()
    return turns


def test_single_jobs_go_first_but_cannot_starve_bulk_work():
    """Bulk work gets every tenth start."""
    slots, holder = Slots(1), single("holder")
    slots.take(holder)
    singles = [single(f"single {number:02}") for number in range(MAX_SINGLES_IN_A_ROW + 2)]
    bulk = [Slot(priority=Priority.BULK, order=f"bulk {number}") for number in range(2)]

    turns = order_of_turns(slots, holder, [(slot, slots.take) for slot in bulk + singles])

    assert turns == [slot.order for slot in [*singles[:-2], bulk[0], *singles[-2:], bulk[1]]]


def test_a_job_that_stepped_aside_comes_back_before_a_new_one_starts():
    """Meanwhile another had its slot."""
    slots, away, holder = Slots(1), single("z"), single("holder")
    slots.take(away)
    slots.step_aside(away)
    assert slots.take(holder)

    waiters = [(single("a"), slots.take), (away, lambda slot: slots.come_back(slot, lambda: None))]

    assert order_of_turns(slots, holder, waiters) == ["z", "a"]


def test_closed_slots_start_nothing_new_and_wait_for_those_aside():
    """A worker that is stopping still finishes a job that was downloading."""
    slots, away = Slots(1), single("away")
    slots.take(away)
    slots.step_aside(away)
    slots.close()

    assert (slots.take(single("new")), slots.wait_until_idle(0)) == (False, False)
    slots.come_back(away, lambda: None)
    slots.release(away)
    assert slots.wait_until_idle(0)


def test_downloads_hold_back_only_those_of_tenants_that_have_some():
    """However many jobs have stepped aside to download."""
    slots, hosts = Slots(1), Hosts()
    with ExitStack() as downloads:
        for number in range(JOBS_IN_ALL):
            slot = single(str(number))
            assert slots.take(slot)
            slots.step_aside(slot)
            slots._aside[slot] = 0  # It is not expected back soon.
            downloads.enter_context(hosts.visiting(f"slow{number % 4}", [f"host{number}"]))

        assert slots.take(single("local"), within=0)
        assert hosts.is_crowded("slow0", ["another"])
        assert not hosts.is_crowded("slow0", [])
        assert not hosts.is_crowded("quick", ["another"])
