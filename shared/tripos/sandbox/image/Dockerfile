# What model-written code sees. It holds no Tripos code: the worker sends that at each start.
FROM python:3.11-slim

# For building with no package index.
ARG PIP_FIND_LINKS
ARG PIP_NO_INDEX
ARG PIP_TRUSTED_HOST

# The root is read-only at run time, so whatever is not compiled now is compiled at every import.
RUN pip install --no-cache-dir --only-binary :all: \
        "mpmath>=1.3" "numpy>=2.0" "scipy>=1.14" "sympy>=1.13" \
    && python -m compileall -q -x 'site-packages|/tests?/' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

USER 65534:65534
CMD ["true"]
