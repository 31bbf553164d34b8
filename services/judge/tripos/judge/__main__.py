"""The judge's container runs this. Elsewhere there is `tripos worker judge`."""

from tripos.judge.worker import open_judge
from tripos.runtime.worker import main

if __name__ == "__main__":
    main(open_judge)
