"""The solver's container runs this. Elsewhere there is `tripos worker solver`."""

from tripos.runtime.worker import main
from tripos.solver.worker import open_solver

if __name__ == "__main__":
    main(open_solver)
