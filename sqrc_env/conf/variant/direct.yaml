name: direct
style: direct
dynamic_skills: false
grpo: false
