const filters = [...document.querySelectorAll("#filters select")];
const episodes = [...document.querySelectorAll(".episode")];
function apply() {
  for (const episode of episodes) {
    episode.hidden = filters.some(({ name, value }) => value && episode.dataset[name] !== value);
  }
  document.querySelector("#shown").textContent = episodes.filter((one) => !one.hidden).length;
}
filters.forEach((filter) => filter.addEventListener("change", apply));
apply();
