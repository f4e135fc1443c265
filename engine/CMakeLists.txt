add_library(hsicov_engine STATIC
  context.c covariance.c memory.c transform.c
  input/align.c input/fill.c input/identity.c input/input.c input/layers.c
  model/denoise.c model/local_rx.c model/model.c model/project.c model/target.c
  pass/devices.c pass/forecast.c pass/pass.c pass/strips.c
  plume/gas_inputs.c plume/plume.c plume/warnings.c
  results/estimate.c results/results.c results/singular.c results/warnings.c
  sums/accumulate.c sums/columns.c sums/groups.c sums/nearest.c sums/ranks.c sums/stored.c sums/trim.c)
target_link_libraries(hsicov_engine PUBLIC hsicov_analysis hsicov_cpu hsicov_gpu hsicov_io hsicov_stream)
