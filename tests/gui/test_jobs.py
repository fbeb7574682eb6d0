import threading

from climgui.core.errors import ClimguiError
from climgui.core.views import Axis, Chart, Lines
from climgui.gui.jobs import LatestRequest
from tests.gui.driver import wait_until


def until_cancelled(progress):
    while True:
        progress.report(0.5, "Halfway")
        threading.Event().wait(0.01)


def test_the_newest_request_wins(user):
    latest, release, delivered, performed = LatestRequest(user.workspace.jobs), threading.Event(), [], []
    latest.request(lambda _: release.wait() and "first", delivered.append)
    for number in range(50):
        latest.request(lambda _, number=number: performed.append(number) or number, delivered.append)
    release.set()
    user.settle()
    assert delivered == performed == [49]


def test_work_runs_on_a_worker_and_is_delivered_on_the_window_thread(user):
    seen = []
    user.workspace.jobs.start(
        "", lambda _: threading.current_thread(), lambda t: seen.extend([t, threading.current_thread()])
    )
    user.settle()
    assert seen[0] is not threading.main_thread() and seen[1] is threading.main_thread()


def test_a_job_shows_progress_and_can_be_cancelled(user):
    job = user.workspace.jobs.start("Counting", until_cancelled)
    row = user.window.status.rows[job]
    wait_until(lambda: row.text.text() == "Counting: Halfway")
    assert row.bar.value() == 500
    user.click(row.cancel_button)
    user.settle()
    assert not user.window.status.rows


def test_failures_are_told_in_plain_words(user):
    def refuse(_):
        raise ClimguiError("<b>x</b> is unknown.")

    user.workspace.jobs.start("", refuse)
    assert user.take_refusal() == "<b>x</b> is unknown."
    user.workspace.jobs.start("", lambda _: 1 / 0)
    assert "internal error" in user.take_refusal()


def test_a_live_view_shows_while_its_job_runs(user, series_file):
    user.open(series_file)
    times = user.workspace.source.source.times
    loss = Chart("Loss", Axis(), Axis(), [Lines(times, times * 1.0)])
    user.workspace.start_run(
        "Training", "", lambda progress: progress.show(loss) or until_cancelled(progress), user.workspace.source
    )
    job = user.workspace.awaited.job
    wait_until(lambda: user.panels["index"].canvas.view is loss and user.panels["index"].isVisible())
    user.workspace.jobs.cancel(job)
    user.settle()
    assert not user.panels["index"].isVisible()


def test_closing_in_mid_job_leaves_no_thread(user, series_file):
    user.open(series_file)
    user.start("generate", years=3000)
    for _ in range(2):
        user.click(user.request.run_button)  # at once: `start` would wait for the run before
    wait_until(lambda: user.workspace.jobs.visible[0].fraction > 0)
    assert not user.window.close()
    user.answer("Stop")
    wait_until(lambda: not user.window.isVisible())
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("climgui")]
    assert not user.workspace.results


def test_closing_waits_for_a_save(user):
    release, saved = threading.Event(), []
    user.workspace.jobs.start("Saving", lambda _: release.wait(), saved.append, must_finish=True)
    assert not user.window.close()
    release.set()
    wait_until(user.window.isHidden)
    assert saved == [True]
