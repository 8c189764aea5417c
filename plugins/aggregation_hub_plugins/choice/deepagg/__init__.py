"""DeepAgg: two small networks that estimate workers' ability and items' difficulty."""
