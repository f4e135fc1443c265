add_library(hsicov_engine STATIC
  accumulate.c align.c columns.c context.c covariance.c denoise.c devices.c estimate.c fill.c forecast.c gas_inputs.c groups.c
  identity.c input.c input_layers.c local_rx.c memory.c model.c nearest.c pass.c plume.c plume_warnings.c project.c
  ranks.c results.c singular.c stored.c strips.c target.c transform.c trim.c warnings.c)
target_link_libraries(hsicov_engine PUBLIC hsicov_analysis hsicov_cpu hsicov_gpu hsicov_io hsicov_stream)
