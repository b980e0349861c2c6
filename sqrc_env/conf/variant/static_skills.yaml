name: static_skills
style: trace
dynamic_skills: false
grpo: true
