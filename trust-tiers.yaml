# What the promotion gate asks of each tier, and which tier each task class holds. See docs/promotion.md.
schema_version: 1

# The least lower bound on the mean score. These defaults are UNCALIBRATED: no production outcome
# stands behind them. Set your own once you can compare bench scores with what happened in use.
thresholds:
  bronze: 0.70
  silver: 0.80
  gold: 0.90

# Neither of these is set by default.
# min_assurance: guarded      # open, guarded or sealed
# require_mergeable: true     # an answer that is not mergeable then scores 0

# task class: tier. Only a person changes this, in a reviewed commit; codegenie never writes here.
current_tiers: {}
