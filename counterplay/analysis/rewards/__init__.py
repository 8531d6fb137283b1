"""From an expert's logs to a reward: `counterplay.infer`."""
