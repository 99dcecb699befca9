# A W&B sweep over where the non-local block sits. `make sweep` runs it, with or without an account.
# For `wandb sweep` and `wandb agent` by hand, export the three SKYPRINT_ variables below.
name: non-local position
program: skyprint
method: grid
metric: {name: val_loss, goal: minimize}
parameters:
  classifier.model.network.non_local:
    values: [none, stage1, stage2, stage3, stage4, stage5]
  seed:
    values: [0, 1, 2]
command:
  - ${interpreter}
  - -m
  - ${program}
  - sweep
  - ${envvar:SKYPRINT_DATA}
  - --recipe=${envvar:SKYPRINT_RECIPE}
  - --out=${envvar:SKYPRINT_OUT}
  - --trial
  - ${args}  # last, so that nothing overrides them
