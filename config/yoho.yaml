# Tran and Pham's own protocol. YOHO is licensed (LDC94S16), so give the path of your copy:
#   snakemake --cores all --configfile config/yoho.yaml --config "corpus={path: /data/yoho}"
name: yoho
corpus:
  layout: yoho
  enroll_utterances: 96 # Four sessions of 24.
  test_utterances: 40 # Ten sessions of 4.
features: {raw: true} # HTK's own frames, with any offset and digital silence.
mixtures: [16, 32]
systems: [ML, MAP, FUZZY-MAP]
