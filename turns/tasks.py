from celery import shared_task

from turns import jobs, lanes
from turns.replies import attempts, records


@shared_task(name="turns.run_job", ignore_result=True)
def run_job(job_id: int) -> None:
    lanes.work_from(job_id)


@shared_task(name="turns.sweep", ignore_result=True)
def sweep() -> None:
    """Pick up after a lost message or a killed process. With nothing to do it writes nothing."""
    attempts.fail_abandoned()
    lanes.wake_due_jobs()


@jobs.handles(records.BUNDLE_PROMPTS)
def bundle_prompts(conversation_id: str) -> None:
    records.bundle_prompts(int(conversation_id))
