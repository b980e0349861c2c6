name: bm25
