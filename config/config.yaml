# The demo. A study that names its own corpus takes nothing from this file.
name: demo # Results go to results/demo/.

corpus:
  layout: demo # Synthetic voices, generated offline. docs/corpora.md has the other layouts.

mixtures: [16, 32] # One figure for each.

# ML and MAP use the GMM; FUZZY-MAP uses the fuzzy GMM and fuzzy priors.
# ALPHA, UBM, FUSED, HYBRID and systems of your own can join them: see config/README.md.
systems: [ML, MAP, FUZZY-MAP]
