// Starts the explorer of a report, on the data that the report holds.

const explorer = MrcExplorer.mount(document.querySelector("main"));
explorer.setData(JSON.parse(document.getElementById("data").textContent));
