FROM python:3.11-slim-bookworm AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/hearsay UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /source
# The packages first, so that a change to the code doesn't fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --uid 1000 --create-home hearsay && install -d -o hearsay -m 700 /data
COPY --from=build /opt/hearsay /opt/hearsay
ENV PATH=/opt/hearsay/bin:$PATH HEARSAY_DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER hearsay
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["hearsay", "serve", "--host", "0.0.0.0"]
