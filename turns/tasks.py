from celery import shared_task

from turns import job_priority, jobs
from turns.replies import attempts, prompt_records


@shared_task(name="turns.run_job", ignore_result=True)
def run_job(job_id: int) -> None:
    job_priority.run_lane(job_id)


@shared_task(name="turns.sweep", ignore_result=True)
def sweep() -> None:
    """Pick up after a lost message or a killed process. With nothing to do it writes nothing."""
    attempts.fail_abandoned()
    job_priority.wake_due_jobs()


@jobs.handles(prompt_records.BUNDLE_PROMPTS)
def bundle_prompts(conversation_id: str) -> None:
    prompt_records.bundle_prompts(int(conversation_id))
