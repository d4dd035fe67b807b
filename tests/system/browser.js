// What an operator and a customer do in Chromium. test_console_browser.py sets the scene.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const { executablePath, base, password, link, markup } = JSON.parse(process.argv[2]);
const browser = await chromium.launch({ executablePath });
const complaints = [];

async function visitor(options) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(60000);
  // The Content-Security-Policy complains here, and so does a missing asset.
  page.on("console", message => message.type() === "verbose" || complaints.push(message.text()));
  page.on("request", request => request.url().startsWith(base) || complaints.push(request.url()));
  return page;
}

async function click(page, role, name) {
  await Promise.all([
    page.waitForEvent("load"),
    page.getByRole(role, { name, exact: true }).first().click(),
  ]);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
            `${page.url()} is wider than the screen`);
}

async function reloadUntil(page, selector) {
  for (const deadline = Date.now() + 60000; !await page.locator(selector).count();) {
    assert.ok(Date.now() < deadline, await page.innerText("main"));
    await page.waitForTimeout(100);
    await page.reload();
  }
}

try {
  const desk = await visitor({ viewport: { width: 1200, height: 800 } });
  await desk.goto(base);
  await desk.getByLabel("Password").fill(password);
  await desk.keyboard.press("Enter");
  await desk.getByText("route orders has given up on 1 delivery").waitFor();
  await click(desk, "link", "Events");
  await desk.getByLabel("Search").fill("ch_1");
  await click(desk, "button", "Find");
  assert.equal(await desk.locator("tbody tr").count(), 1);
  await click(desk, "link", "charge.refunded");
  assert.ok((await desk.innerText(".timeline")).includes(markup));
  assert.equal(await desk.locator("main img, script").count(), 0);
  await click(desk, "button", "Replay");
  await reloadUntil(desk, ".badge:text-is('done')");
  await desk.setViewportSize({ width: 360, height: 740 });
  for (const section of ["Overview", "Events", "Dead", "Endpoints", "Refused"])
    await click(desk, "link", section);
  await click(desk, "button", "Log out");
  await desk.goto(`${base}/events`);
  assert.equal(desk.url(), `${base}/login`);

  const phone = await visitor({ viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  await phone.goto(link);
  assert.equal(phone.url(), `${base}/portal`);
  await click(phone, "button", "Rotate secret");
  const secret = await phone.innerText(".secret");
  await click(phone, "link", "Messages");
  await click(phone, "link", "order.shipped");
  await click(phone, "button", "Resend");
  await reloadUntil(phone, ".timeline li.good:nth-child(2)");

  assert.deepEqual(complaints, []);
  console.log(secret);
} finally {
  await browser.close();
}
