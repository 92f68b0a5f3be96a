import jade.core.AID;
import jade.core.Agent;
import jade.lang.acl.ACLMessage;
import java.nio.file.Files;
import java.nio.file.Path;

/** JADE's side of http_speed.py. Without arguments it answers; with them it drives and times. */
public class Bench extends Agent {
    protected void setup() {
        Object[] arguments = getArguments();
        if (arguments == null || arguments.length == 0) {
            System.out.println("started answering");
            while (true) {
                ACLMessage message = blockingReceive();
                if (message.getPerformative() == ACLMessage.REQUEST) {
                    ACLMessage reply = message.createReply(ACLMessage.INFORM);
                    reply.setContent(message.getContent());
                    send(reply);
                }
            }
        }
        AID peer = new AID("echo@far", AID.ISGUID);
        peer.addAddresses("http://127.0.0.1:" + arguments[0] + "/acc");
        int trips = Integer.parseInt((String) arguments[1]);
        int oneWay = Integer.parseInt((String) arguments[2]);
        StringBuilder rates = new StringBuilder();
        for (int round = Integer.parseInt((String) arguments[3]); round > 0; round--) {
            long start = System.nanoTime();
            for (int count = 0; count < trips; count++) {
                ask(peer, count);
            }
            long middle = System.nanoTime();
            for (int count = 0; count < oneWay; count++) {
                send(message(ACLMessage.INFORM, peer, count));
            }
            ask(peer, 0);
            rates.append(trips * 1e9 / (middle - start)).append(' ')
                    .append(oneWay * 1e9 / (System.nanoTime() - middle)).append('\n');
        }
        try {
            Files.writeString(Path.of("rates"), rates);
        } catch (java.io.IOException error) {
            throw new IllegalStateException(error);
        }
        System.out.println("started and finished");
    }

    private static ACLMessage message(int act, AID peer, int count) {
        ACLMessage message = new ACLMessage(act);
        message.addReceiver(peer);
        message.setContent("hello " + count);
        return message;
    }

    private void ask(AID peer, int count) {
        ACLMessage request = message(ACLMessage.REQUEST, peer, count);
        request.setReplyWith("r" + count);
        send(request);
        if (blockingReceive().getPerformative() != ACLMessage.INFORM) {
            System.out.println("a message was not delivered");
            System.exit(1);
        }
    }
}
