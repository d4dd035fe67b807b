// Signs with a provider's own package: JSON requests in, a list of their signatures out.
import { readFileSync } from "node:fs";

const signers = {
    async "standard-webhooks"({ secret, id, at, body }) {
        const { Webhook } = await import("standardwebhooks");
        return new Webhook(secret).sign(id, new Date(at * 1000), body);
    },
    async stripe({ secret, body }) {
        const { default: Stripe } = await import("stripe");
        return Stripe.webhooks.generateTestHeaderString({ payload: body, secret });
    },
    async github({ secret, body }) {
        const { sign } = await import("@octokit/webhooks-methods");
        return sign(secret, body);
    },
    async shopify({ secret, body }) {
        await import("@shopify/shopify-api/adapters/web-api");
        globalThis.crypto ??= (await import("node:crypto")).webcrypto; // Node.js 18
        const { createSHA256HMAC } = await import("@shopify/shopify-api/runtime");
        return createSHA256HMAC(secret, body);
    },
};

const { provider, requests } = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(await Promise.all(requests.map(signers[provider]))));
