function start() { document.documentElement.classList.remove("scripted"); }
