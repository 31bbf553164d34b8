# The mathematics table of a reasoning model's release.
#
#   tripos suite examples/release.yaml --dry-run     # the cells and their attempts
#   tripos suite examples/release.yaml --base-url http://localhost:8000/v1
#   tripos table release --format latex
#   tripos table release --metric maj@k              # the majority vote of each cell's repeats
#
# Models at different addresses each get an entry in a config list (-c FILE). No address or key
# belongs in this file.
name: release

# Any setting of `tripos run` can stand here, on a model or on a benchmark.
defaults:
  solver: direct        # one reply, and no code
  temperature: 0.6      # reasoning models tend to loop under greedy decoding
  top_p: 0.95
  max_tokens: 32768
  sampling_seed: 1      # each repeat is sent its own seed
  cut_off: wrong        # a reply that reaches max_tokens never scores

# Put in the names under which your server knows the models, and the judge model below.
models:
  - model: base
  - model: ours
    label: ours (RL)

# A benchmark brings its grader and its usual repeats, which `tripos datasets` lists.
benchmarks:
  # With about 30 problems, few attempts each would move by several points from run to run.
  - {source: aime25, label: AIME 2025, repeat: 32}
  - {source: aime26, label: AIME 2026, repeat: 32}
  - {source: hmmt25-nov, label: HMMT Nov 2025, repeat: 32}
  - {source: hmmt26, label: HMMT Feb 2026, repeat: 32}
  - {source: beyondaime, label: BeyondAIME}
  - {source: apex25, label: Apex, repeat: 16}
  - {source: apex-shortlist, label: Apex shortlist}
  - {source: arxivmath-0526, label: ArXivMath 05/26}
  # Many of its answers are sentences or families of functions, which need a judge model.
  - {source: imo-answerbench, label: IMO-AnswerBench, judge_model: judge}
  - {source: imo-proofbench, label: IMO-ProofBench, judge_model: judge}
  # These two need models that read pictures.
  - {source: math-vision, label: MATH-Vision}
  - {source: mathvista, label: MathVista}

# For all cells together. The suite pauses on reaching it, and goes on when it is raised.
token_budget: 500_000_000
