// Reads {provider, secret, headers, body} and prints whether the provider's own package accepts it.
import { readFileSync } from "node:fs";

const { provider, secret, headers, body } = JSON.parse(readFileSync(0, "utf8"));

const verifiers = {
    async "standard-webhooks"() {
        const { Webhook } = await import("standardwebhooks");
        return new Webhook(secret).verify(body, headers);
    },
    async stripe() {
        const { default: Stripe } = await import("stripe");
        return Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret);
    },
    async github() {
        const { verify } = await import("@octokit/webhooks-methods");
        return verify(secret, body, headers["x-hub-signature-256"]);
    },
};

try {
    console.log((await verifiers[provider]()) !== false);
} catch (error) {
    if (!/Verification/.test(error.constructor.name)) throw error;
    console.log(false);
}
