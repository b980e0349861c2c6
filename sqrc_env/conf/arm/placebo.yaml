name: placebo
