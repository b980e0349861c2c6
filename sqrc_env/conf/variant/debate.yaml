name: debate
style: trace
dynamic_skills: true
grpo: true
