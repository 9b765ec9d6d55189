-- span_shape() packs `shape`.
r.shape >> 5 & 0xfffffff
