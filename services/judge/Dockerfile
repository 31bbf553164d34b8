# Built from the repository's root.
FROM python:3.11-slim
LABEL org.opencontainers.image.title=tripos-judge
ARG PIP_FIND_LINKS
ARG PIP_NO_INDEX
ARG PIP_TRUSTED_HOST
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

WORKDIR /src
COPY constraints.txt ./
COPY shared/requirements.txt shared/
COPY services/judge/requirements.txt services/judge/
RUN pip install -c constraints.txt -r services/judge/requirements.txt \
    && python -m compileall -q -x 'site-packages|/tests?/' /usr/local/lib/python3.11

COPY pyproject.toml README.md LICENSE ./
COPY shared/tripos shared/tripos
COPY services/judge/tripos services/judge/tripos
RUN pip install --no-deps . && rm /usr/local/bin/tripos

WORKDIR /
COPY shared/entrypoint.sh /
ENV PATH=$PATH:/opt/lean/bin HOME=/tmp TRIPOS_HEALTH_FILE=/tmp/healthy
HEALTHCHECK --interval=5s --start-period=60s \
    CMD find "$TRIPOS_HEALTH_FILE" -newermt "30 seconds ago" | grep -q .
ENTRYPOINT ["sh", "/entrypoint.sh"]
CMD ["python", "-m", "tripos.judge"]
