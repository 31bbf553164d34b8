"""How much one request may ask for. Each is well above real use. See docs/settings.md."""

MAX_BODY_BYTES = 256 * 2**20
MAX_BODY_IMAGE_BYTES = 2**30
"""The data URLs that a body may hold besides, if it is sent in chunks."""
MAX_PROBLEMS = 100_000
MAX_REPEAT = 1024
MAX_ATTEMPTS = 2_000_000
MAX_TEXT_CHARS = 100_000
"""A problem, an answer, a solution or a prompt."""
MAX_RESPONSE_CHARS = 4_000_000
MAX_LABEL_CHARS = 300
"""An id, a subject or a model's name."""
MAX_IMAGES = 32
"""Of one problem."""
MAX_IMAGE_BYTES = 20 * 2**20
MAX_IMAGE_PIXELS = 40_000_000
MAX_DOUBTS = 40
"""Of one run: what was left out of its source, or guessed about it."""
MAX_DOUBT_CHARS = 1000
MAX_GRADE_ITEMS = 10_000
MAX_AUDIT = 10_000
MAX_PAGE = 1000
MAX_NESTING = 100
"""Of `extra_body` and `metadata`. Pydantic reads no JSON that is over 200 deep in all."""
MAX_NAME_BYTES = 255
"""A run's name is also a folder's, and file systems allow no more."""
