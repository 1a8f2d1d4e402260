# A glob adds the pages that are not listed before it. The pages of the claims go under claims.
format: jb-book
root: index
parts:
  - caption: Findings
    chapters:
      - file: map
      - file: errata
  - caption: The paper, explained
    chapters:
      - glob: chapters/linear-mdps
      - glob: chapters/algorithm
      - glob: chapters/variance-weights
      - glob: chapters/upper-bound
      - glob: chapters/improved-bonus
      - glob: chapters/lower-bound
      - glob: chapters/tabular
      - glob: chapters/concentration
      - glob: chapters/thresholds
      - glob: chapters/experiments
      - glob: chapters/*
  - caption: Manual
    chapters:
      - glob: manual/commands
      - glob: manual/verdicts
      - glob: manual/check
      - glob: manual/tail-bounds
      - glob: manual/own-claims
      - glob: manual/own-mdp
      - glob: manual/fitting
      - glob: manual/data-files
      - glob: manual/reports
      - glob: manual/numerics
      - glob: manual/adding-a-claim
      - glob: manual/benchmarks
      - glob: manual/*
  - caption: Reference
    chapters:
      - file: claims
