# The background that FUSED brings with it, from LibriSpeech's 69 development speakers:
#   snakemake background --cores 1 --configfile config/background.yaml
# The result, results/background/background.npz, is src/voxmix/background/librispeech.npz.
name: background
corpus:
  layout: librispeech
  subsets: [dev-clean, dev-other, test-clean]
  # They are kept for evaluation, as in verification.yaml.
  exclude_speakers: [
    "61", "116", "174", "237", "652", "908", "1221", "1255", "1320", "1462", "1630", "1701",
    "1988", "1995", "2035", "2277", "2428", "2902", "2961", "3660", "3752", "3915", "4077",
    "4323", "4572", "4970", "5105", "5536", "5683", "5849", "5895", "6267", "6295", "6319",
    "6467", "6841", "6930", "7127", "7641", "7850", "8224", "8254", "8297", "8555"
  ]
