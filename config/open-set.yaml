# Every second speaker is enrolled, and the others are strangers who should get no name.
name: open-set
corpus: {layout: speechocean762, speakers: 138}
mixtures: [32]
systems: [ML, FUSED]
strangers: alternate
false_accept: 0.05
